"""The Celery worker: it finds the devices of one lab host and runs attempts on them."""
