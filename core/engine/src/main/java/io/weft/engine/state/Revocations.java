package io.weft.engine.state;

import io.weft.protocol.Revocation;
import io.weft.protocol.TokenFacts;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The revoked tokens. The record is immutable, so any thread may read it. */
public record Revocations(Map<String, Revocation> bySubject) {
  public static final Revocations NONE = new Revocations(Map.of());

  /** The revocation that covers a token, or else the token on which that one depends. */
  public Optional<Revocation> of(TokenFacts token) {
    return of(token.id(), token.holder().user(), token.issuedAtMillis())
        .or(
            () ->
                Optional.ofNullable(token.maker())
                    .flatMap(maker -> of(maker.id(), maker.user(), maker.issuedAtMillis())));
  }

  /** A token's own revocation, or one of all the tokens that its user had by then. */
  private Optional<Revocation> of(String token, String user, long issuedAtMillis) {
    return bySubject.isEmpty()
        ? Optional.empty()
        : Optional.ofNullable(bySubject.get(new Revocation(token, null, 0, null).subject()))
            .or(
                () ->
                    Optional.ofNullable(
                            bySubject.get(new Revocation(null, user, 0, null).subject()))
                        .filter(all -> issuedAtMillis <= all.atMillis()));
  }

  /** Adds a revocation, and drops the revocations whose tokens have expired by then. */
  public Revocations with(Revocation added) {
    Map<String, Revocation> all = new TreeMap<>(bySubject);
    all.values()
        .removeIf(
            each -> each.expiresAtMillis() != null && each.expiresAtMillis() < added.atMillis());
    all.put(added.subject(), added);
    return new Revocations(Collections.unmodifiableMap(all));
  }
}
