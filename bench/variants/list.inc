// One line for each variant, in the order of its ladder. Add your own at the end.
KB_VARIANT(kb_tethers_in_structs)
KB_VARIANT(kb_tethers_in_columns)
KB_VARIANT(kb_tethers_in_lanes)
KB_VARIANT(kb_tethers_in_blocks)
KB_VARIANT(kb_tuned_tethers)

KB_VARIANT(kb_all_pairs)
KB_VARIANT(kb_sort_and_sweep)
KB_VARIANT(kb_binary_tree)
KB_VARIANT(kb_wide_tree)
KB_VARIANT(kb_tuned_pairs)

KB_VARIANT(kb_beams_at_every_body)
KB_VARIANT(kb_beams_in_a_tree)
KB_VARIANT(kb_beams_in_wide_nodes)
KB_VARIANT(kb_tuned_beams)

KB_VARIANT(kb_queries_in_a_tree)
KB_VARIANT(kb_queries_in_wide_nodes)
KB_VARIANT(kb_tuned_queries)

KB_VARIANT(kb_closest_hits_in_a_tree)
KB_VARIANT(kb_closest_hits_in_wide_nodes)
KB_VARIANT(kb_tuned_closest_hits)

KB_VARIANT(kb_any_hits_in_a_tree)
KB_VARIANT(kb_any_hits_in_wide_nodes)
KB_VARIANT(kb_tuned_any_hits)
