package io.weft.engine.state;

import io.weft.protocol.Revocation;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The revoked tokens. The record is immutable, so any thread may read it. */
public record Revocations(Map<String, Revocation> bySubject) {
  public static final Revocations NONE = new Revocations(Map.of());

  /**
   * The revocation that covers a token: its own, or one of all the tokens that its user had by
   * then.
   */
  public Optional<Revocation> of(String token, String user, long issuedAtMillis) {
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
