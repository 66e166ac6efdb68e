package io.weft.protocol;

import org.jspecify.annotations.Nullable;

/**
 * Revokes one token, or all tokens that a user was given until {@code atMillis}.
 *
 * @param tokenId the token's id, or null if a user's tokens are revoked
 * @param user the user, or null if one token is revoked
 * @param expiresAtMillis when the token would have expired anyway, if that is known
 */
public record Revocation(
    @Nullable String tokenId,
    @Nullable String user,
    long atMillis,
    @Nullable Long expiresAtMillis) {
  public String subject() {
    return tokenId != null ? "the token " + tokenId : "all tokens of " + user;
  }
}
