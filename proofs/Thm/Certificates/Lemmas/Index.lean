import Engine.Certificates.Index
import Thm.Claims.Lemmas.Join

/-! An indexed join misses no match. -/

namespace Veritool.Certificates
open Claims

variable {facts : List Fact} {binding : Binding} {values : String → String}

theorem Index.mem_bucket {fact : Fact} {key : Key} (member : fact ∈ facts) (filed : key ∈ keysOf fact) :
    fact ∈ ((Index.of facts).bucket key).2 := by
  have adding : ∀ (pairs : List (Key × Fact)) (index : Index), (key, fact) ∈ pairs ∨ fact ∈ (index.bucket key).2 →
      fact ∈ ((pairs.foldl (fun index (key, fact) => index.add key fact) index).bucket key).2 := by
    intro pairs
    induction pairs with
    | nil => simp
    | cons pair rest later =>
      refine fun index present => later _ ?_
      simp only [Index.add, Index.bucket, Std.HashMap.getD_insert] at present ⊢
      grind
  exact adding _ _ (.inl (List.mem_flatMap.mpr ⟨fact, member, List.mem_map_of_mem filed⟩))

theorem Index.mem_candidates {atom : Atom} (agrees : binding.Agrees values) (member : atom.ground values ∈ facts) :
    atom.ground values ∈ ((Index.of facts).candidates binding atom).2 := by
  refine List.foldlRecOn (motive := fun bucket : Nat × List Fact => atom.ground values ∈ bucket.2) _ _
    (mem_bucket member (.head _)) fun best inBest other isBucket => ?_
  split
  case isFalse => exact inBest
  obtain ⟨key, known, rfl⟩ := List.mem_map.mp isBucket
  obtain ⟨⟨term, column⟩, inColumn, found⟩ := List.mem_filterMap.mp known
  obtain ⟨value, isKnown, rfl⟩ := Option.map_eq_some_iff.mp found
  have grounds : term.ground values = value := by
    cases term with
    | const => exact Option.some.inj isKnown
    | var name => exact agrees name value isKnown
  refine mem_bucket member (.tail _ (List.mem_map.mpr ⟨(value, column), ?_, rfl⟩))
  simp_all [List.mem_zipIdx_iff_getElem?, Atom.ground]

theorem Index.cheapest_mem (index : Index) (first : Atom) (rest : List Atom) :
    index.cheapest binding first rest ∈ first :: rest :=
  List.foldlRecOn (motive := (· ∈ first :: rest)) _ _ (.head _) fun _ best _ other => by
    split
    · exact .tail _ other
    · exact best

theorem Index.allMatches_sound {test : Binding → Bool} {steps : Nat} {body : List Atom}
    (passes : (Index.of facts).allMatches test steps binding body) (agrees : binding.Agrees values)
    (holds : ∀ atom ∈ body, atom.ground values ∈ facts) :
    ∃ result : Binding, test result ∧ binding.Agrees result.values ∧
      ∀ atom ∈ body, atom.ground result.values = atom.ground values := by
  fun_induction Index.allMatches (Index.of facts) test steps binding body with
  | case1 _ binding => exact ⟨binding, passes, binding.agrees_values, by simp⟩
  | case2 => simp at passes
  | case3 steps binding first rest atom others later =>
    obtain ⟨longer, unified, stillAgrees⟩ := (Atom.unify_agrees (atom := atom)).mpr ⟨agrees, rfl⟩
    have next := List.all_eq_true.mp passes _ (mem_candidates agrees (holds atom (cheapest_mem ..)))
    rw [unified] at next
    obtain ⟨result, tested, extension, same⟩ :=
      later longer next stillAgrees fun other member => holds other (List.mem_of_mem_erase member)
    have ⟨extension, chosen⟩ := Atom.unify_agrees.mp ⟨longer, unified, extension⟩
    refine ⟨result, tested, extension, fun other member => ?_⟩
    by_cases isChosen : other = atom
    · exact isChosen ▸ chosen
    · exact same other ((List.mem_erase_of_ne isChosen).mpr member)

end Veritool.Certificates
