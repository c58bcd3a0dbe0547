flushproof_unit(flushproof_props world.cpp)
flushproof_unit(flushproof_props budget.cpp profile.cpp workers.cpp)
flushproof_unit(flushproof_props migrate.cpp provenance.cpp replay.cpp)
flushproof_unit(flushproof_props confirm.cpp minimise.cpp)
flushproof_unit(flushproof_props livelock.cpp state/uses.cpp vacuity.cpp witness.cpp)
flushproof_unit(flushproof_props
  interpreter/accounts.cpp
  interpreter/keeping.cpp
  interpreter/migration.cpp
  interpreter/packing.cpp
  interpreter/primitives.cpp
  interpreter/sources.cpp
  interpreter/thread.cpp)
flushproof_unit(flushproof_props races/races.cpp races/set_up.cpp races/sharing.cpp races/twin.cpp)
flushproof_unit(flushproof_props state/memories.cpp state/parts.cpp)
flushproof_unit(flushproof_props state/perform.cpp state/state.cpp)
flushproof_unit(flushproof_props
  reduction/classifier.cpp reduction/contention.cpp reduction/exact.cpp reduction/explorer.cpp
  reduction/privacy.cpp)
flushproof_unit(flushproof_props
  reduction/demand.cpp reduction/drains.cpp reduction/exposure.cpp reduction/guesses.cpp
  reduction/offers.cpp reduction/pruning.cpp reduction/reordering.cpp reduction/subsumption.cpp)
