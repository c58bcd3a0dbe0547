/* Stand-in: no model-specific register is modelled, so a run that writes one fails. */
#define wrmsrl(msr, value) BUG()
