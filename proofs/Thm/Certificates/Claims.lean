import Thm.Certificates.Lemmas.Evidence

/-! If the checker has no objection to a certificate about a claim, its verdict is right. -/

namespace Veritool.Certificates
open Claims

theorem rules_sound (certificate : RulesCertificate) (accepted : certificate.objection = none) :
    certificate.Right := by
  obtain ⟨program, claim, supported, steps | facts⟩ := certificate
  · simp only [RulesCertificate.objection] at accepted
    split at accepted
    · cases accepted
    simp only [firstUnmet_eq_none, List.forall_mem_cons] at accepted
    exact iff_of_true accepted.1 (derive_sound ‹_› (fun _ stated => .stated (by simpa using stated)) _ accepted.2.1)
  · simp only [RulesCertificate.objection, firstUnmet_eq_none, List.forall_mem_cons] at accepted
    obtain ⟨unsupported, safe, lacks, stated, closed, -⟩ := accepted
    have ⟨stillSafe, sameModel⟩ := program.linear_rewrites
    have model : program.linear.IsModel (· ∈ facts) := ⟨by simpa using stated, fun rule member =>
      closedUnder_sound (stillSafe (of_decide_eq_true safe) rule member) (List.all_eq_true.mp closed rule member)⟩
    refine iff_of_false (by simpa using unsupported) fun entails => ?_
    simp [(sameModel claim).mpr entails _ model] at lacks

theorem chain_sound (certificate : ChainCertificate) (accepted : certificate.objection = none) :
    certificate.Right := by
  obtain ⟨edges, via, subject, object, supported, path | layers⟩ := certificate <;>
    simp only [ChainCertificate.objection, firstUnmet_eq_none, List.forall_mem_cons] at accepted
  · obtain ⟨isSupported, stated, leads, allowed, -⟩ := accepted
    exact iff_of_true isSupported ⟨_, of_decide_eq_true allowed,
      follow_sound (.stay _) (by simpa using stated) (of_decide_eq_true leads)⟩
  · refine iff_of_false (by simpa using accepted.1) ?_
    cases via with
    | chain => exact mt forces_chain.mpr (refutation_sound accepted.2)
    | sequence => exact mt (forces_sequence.mpr ∘ reachable_sequence.mp) (refutation_sound accepted.2)

theorem conformal_sound (certificate : ConformalCertificate) (accepted : certificate.objection = none) :
    certificate.Right := by
  simpa [ConformalCertificate.objection, firstUnmet, ConformalCertificate.Right] using accepted

end Veritool.Certificates
