"""Looking after a home: forgetting, import and export, and evaluation."""
