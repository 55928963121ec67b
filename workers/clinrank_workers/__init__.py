"""Runs the jobs that the store holds, inside the API's process or under Celery."""
