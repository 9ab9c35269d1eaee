import Engine.Claims.Search
import Engine.Claims.SemiNaive
