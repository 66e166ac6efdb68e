package io.weft.engine.tenants;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.partitioningBy;

import io.weft.engine.decision.Ledger;
import io.weft.engine.state.Entry;
import io.weft.engine.state.Tenants;
import io.weft.protocol.Caller;
import io.weft.protocol.FeatureLevel;
import io.weft.protocol.Revocation;
import io.weft.protocol.TokenFacts;
import io.weft.protocol.report.KnownTokenReport;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Keeps the facts of the tokens that were made or seen, so that they can be listed. A token is
 * valid by its signature, whether or not it is recorded here.
 */
public final class TokenRegistry {
  public static final int MAX_TOKENS = 10_000;

  /** The tokens that wait for the feature level at which the journal can take them. */
  private final Map<String, TokenFacts> unjournaled = new LinkedHashMap<>();

  private final Ledger ledger;
  private final Tenants tenants;

  TokenRegistry(Ledger ledger) {
    this.ledger = ledger;
    this.tenants = ledger.state().tenants();
  }

  /** Does nothing for a token that is known already. */
  public void record(TokenFacts token, long nowMillis) {
    if (tenants.tokens().containsKey(token.id())) {
      return;
    }
    if (canJournal()) {
      unjournaled.remove(token.id());
      makeRoom(nowMillis);
      ledger.record(new Entry.TokenRecorded(token));
    } else if (unjournaled.size() < MAX_TOKENS) {
      unjournaled.put(token.id(), token);
    }
  }

  /** The tokens of some users that have not expired, the oldest first. */
  public List<KnownTokenReport> list(Predicate<String> users, long nowMillis) {
    return Stream.concat(tenants.tokens().values().stream(), unjournaled.values().stream())
        .filter(token -> users.test(token.holder().user()) && !token.hasExpired(nowMillis))
        .sorted(Comparator.comparingLong(TokenFacts::issuedAtMillis))
        .map(this::report)
        .toList();
  }

  /** Adds the token's expiry to a revocation by id, so that the revocation is not kept for ever. */
  Revocation withExpiry(Revocation revocation) {
    String id = revocation.tokenId();
    TokenFacts token = id == null ? null : tenants.tokens().get(id);
    return token == null
        ? revocation
        : new Revocation(id, null, revocation.atMillis(), token.expiresAtMillis());
  }

  void journalWaiting(long nowMillis) {
    if (!unjournaled.isEmpty() && canJournal()) {
      List.copyOf(unjournaled.values()).forEach(token -> record(token, nowMillis));
    }
  }

  void dropExpired(long nowMillis) {
    unjournaled.values().removeIf(token -> token.hasExpired(nowMillis));
    drop(tenants.tokens().values().stream().filter(token -> token.hasExpired(nowMillis)));
  }

  /**
   * Drops a hundredth of the records at a time, since choosing them takes a look at all. Tokens
   * that have ended go first, then those that will expire soonest, and then the oldest records.
   */
  private void makeRoom(long nowMillis) {
    if (tenants.tokens().size() < MAX_TOKENS) {
      return;
    }
    Map<Boolean, List<TokenFacts>> byEnded =
        tenants.tokens().values().stream()
            .collect(
                partitioningBy(
                    token ->
                        token.hasExpired(nowMillis)
                            || tenants.revocations().of(token).isPresent()));
    Comparator<TokenFacts> soonestFirst =
        Comparator.comparingLong(
            token -> requireNonNullElse(token.expiresAtMillis(), Long.MAX_VALUE));
    drop(
        Stream.concat(
                requireNonNull(byEnded.get(true)).stream(),
                requireNonNull(byEnded.get(false)).stream().sorted(soonestFirst))
            .limit(MAX_TOKENS / 100));
  }

  private void drop(Stream<TokenFacts> tokens) {
    List<String> ids = tokens.map(TokenFacts::id).toList();
    if (!ids.isEmpty()) {
      ledger.record(new Entry.TokensDropped(ids));
    }
  }

  private boolean canJournal() {
    return ledger.state().featureLevel() >= FeatureLevel.OPERATOR_ENTRIES;
  }

  private KnownTokenReport report(TokenFacts token) {
    Caller holder = token.holder();
    return new KnownTokenReport(
        token.id(),
        holder.user(),
        holder.groups(),
        holder.role(),
        token.issuedAtMillis(),
        token.expiresAtMillis(),
        tenants.revocations().of(token).map(Revocation::atMillis).orElse(null));
  }
}
