// Takes bodies and chains through the substeps of one step, on the runtime's threads.
#pragma once

#include "springs/kernels.h"

// The chains must be planned. Snapped ropes and escaped bodies are flagged, for the caller to clear
// away.
void kb_advance(const kb_runtime *runtime, const kb_body_store *bodies, uint32_t body_count,
                const kb_chain_store *chains, const kb_substep *substep);
