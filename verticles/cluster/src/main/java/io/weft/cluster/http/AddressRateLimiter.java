package io.weft.cluster.http;

/**
 * Holds each address to a rate, and all addresses together to five times that. Use it on one
 * thread.
 */
public final class AddressRateLimiter {
  private static final int ADDRESSES_AT_FULL_RATE = 5;

  private final RateLimiter each;
  private final RateLimiter all;

  public AddressRateLimiter(int perSecond, long burst) {
    this.each = new RateLimiter(perSecond, burst);
    this.all = new RateLimiter(perSecond * ADDRESSES_AT_FULL_RATE, burst * ADDRESSES_AT_FULL_RATE);
  }

  public boolean admits(String address, long nowNanos) {
    return each.acquire(address, nowNanos).isZero() && all.acquire("", nowNanos).isZero();
  }
}
