package io.weft.rm.access;

import io.weft.api.Refusal;
import io.weft.engine.state.Revocations;
import io.weft.protocol.Caller;
import io.weft.protocol.TokenFacts;
import io.weft.protocol.report.TokenReport;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The claims of a token whose signature has been verified. A YARN client's credentials hold this
 * record.
 *
 * @param maker see {@link TokenFacts}
 */
public record Token(
    String id,
    Caller caller,
    long issuedAtMillis,
    @Nullable Long expiresAtMillis,
    TokenFacts.@Nullable Maker maker) {
  public TokenFacts facts() {
    return new TokenFacts(id, caller, issuedAtMillis, expiresAtMillis, maker);
  }

  /**
   * Returns the refusal for a token that has expired or was revoked, and nothing for a valid one.
   */
  public Optional<Refusal> end(Revocations revocations, long nowMillis) {
    return (expiresAtMillis != null && expiresAtMillis <= nowMillis
            ? Optional.of("expired at " + Instant.ofEpochMilli(expiresAtMillis))
            : revocations
                .of(facts())
                .map(revoked -> "was revoked at " + Instant.ofEpochMilli(revoked.atMillis())))
        .map(
            end ->
                new Refusal(
                    Refusal.Kind.UNAUTHENTICATED,
                    "the token " + end + "; ask an administrator for another"));
  }

  public TokenReport report(String text) {
    return new TokenReport(text, id, expiresAtMillis);
  }
}
