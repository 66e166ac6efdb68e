package io.weft.protocol;

import org.jspecify.annotations.Nullable;

/**
 * What a token says, without its signature. These facts are not enough to use the token.
 *
 * @param maker the administrator's token with which this one was made, if no majority could confirm
 *     that that token still held; otherwise null
 */
public record TokenFacts(
    String id,
    Caller holder,
    long issuedAtMillis,
    @Nullable Long expiresAtMillis,
    @Nullable Maker maker) {
  /** As much of a token as is needed to find its revocation. */
  public record Maker(String id, String user, long issuedAtMillis) {}

  public boolean hasExpired(long nowMillis) {
    return expiresAtMillis != null && expiresAtMillis <= nowMillis;
  }
}
