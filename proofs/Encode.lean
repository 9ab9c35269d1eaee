import Encode.Actions.Query
