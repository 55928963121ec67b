from testbed.servers import until

__all__ = ["until"]
