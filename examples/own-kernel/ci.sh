#!/usr/bin/env bash
set -eu
cd "$(dirname "$0")"
kernel=(scenario.c --source src/space.c --source src/shootdown.c -I include --timeout 300)

flushproof check "${kernel[@]}" --expect holds
flushproof check "${kernel[@]}" --cpus 3 --expect holds
# The check must be able to fail.
flushproof check "${kernel[@]}" --patch no-fence.patch --expect violated:stale-tlb
