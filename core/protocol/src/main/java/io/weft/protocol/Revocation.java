package io.weft.protocol;

import org.jspecify.annotations.Nullable;

/**
 * Ends one token, or all that a user was given until now.
 *
 * @param token the token's id, or null
 * @param user the user, or null
 * @param expiresAtMillis when the token would have ended anyway, if that is known
 */
public record Revocation(
    @Nullable String token, @Nullable String user, long atMillis, @Nullable Long expiresAtMillis) {
  public String subject() {
    return token != null ? "the token " + token : "all tokens of " + user;
  }
}
