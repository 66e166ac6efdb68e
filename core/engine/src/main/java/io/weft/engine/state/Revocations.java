package io.weft.engine.state;

import io.weft.protocol.Revocation;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The tokens that no longer hold. It never changes, so any thread may read it. */
public record Revocations(Map<String, Revocation> bySubject) {
  public static final Revocations NONE = new Revocations(Map.of());

  /** What has ended a token, if anything has. */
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

  /** It drops those whose tokens have expired by then. */
  public Revocations with(Revocation added) {
    Map<String, Revocation> all = new TreeMap<>(bySubject);
    all.values()
        .removeIf(
            each -> each.expiresAtMillis() != null && each.expiresAtMillis() < added.atMillis());
    all.put(added.subject(), added);
    return new Revocations(Collections.unmodifiableMap(all));
  }
}
