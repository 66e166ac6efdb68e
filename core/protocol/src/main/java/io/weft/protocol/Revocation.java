package io.weft.protocol;

import org.jspecify.annotations.Nullable;

/**
 * Ends one token, or all that a user was given until now.
 *
 * @param tokenId the token's id, or null
 * @param user the user, or null
 * @param expiresAtMillis when the token would have ended anyway, if that is known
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
