from tests.caching import cache as cache
