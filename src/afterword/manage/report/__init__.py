"""What memory did: counts from the journal, the recall log, the incidents and the model's ledger."""
