"""From a trial to the gate, and one run against another."""
