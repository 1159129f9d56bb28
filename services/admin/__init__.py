"""Running a store: status, monitoring, the quarantine, reprocessing, backups and evaluation."""
