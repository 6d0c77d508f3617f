"""A small vault on unrelated subjects. Model-written."""

NOTES = {
    "barking": "# Barking at night\nDogs that howl in the dark usually need a longer evening walk.",
    "index": "# Slow orders query\nThe orders report scanned the whole table. An index fixed it.",
    "expenses": "# Expenses\nSend receipts within thirty days. A manager approves anything over 200 euros.",
    "gzip": "# Nginx compression\nSet `gzip on` and list the types, or JSON responses stay uncompressed.",
    "lockfile": "# npm ci fails with EUSAGE\nThe lock file differs from package.json; run npm install.",
    "oom": "# Worker killed with exit 137\nThe container ran out of memory. Raise the limit to 2 GiB.",
    "rebase": "# Undo a bad rebase\nFind the old head in `git reflog`, then `git reset --hard` to it.",
    "timezone": "# Flaky date tests\nThey fail after midnight UTC. Freeze the clock and set TZ.",
    "charts": "# Chart layout\nThe newest month goes on the left, and every axis starts at zero.",
    "backup-prod": "# Production backups\nProduction database backups are kept for ninety days in Frankfurt.",
    "backup-staging": "# Staging backups\nStaging database backups are kept for three days on the same disk.",
    "staging-login": "# Staging login\nStaging sits behind basic auth; ask the platform team for an account.",
}
