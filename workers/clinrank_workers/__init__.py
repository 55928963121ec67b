"""Runs queued jobs, embedded or under Celery."""
