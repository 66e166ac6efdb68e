package io.weft.rm.service;

import io.vertx.core.Future;
import io.weft.engine.tenants.TokenRegistry;
import io.weft.journal.membership.QuorumStatus;
import io.weft.rm.access.Token;
import io.weft.rm.state.ReplicatedState;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Tells the engine of each valid token once in an epoch, so that a token's later requests cost only
 * a look into a set. Any thread may call.
 */
final class TokenRecorder {
  private final Set<String> told = ConcurrentHashMap.newKeySet();
  private final String self;
  private final ReplicatedState state;
  private volatile long epoch;

  TokenRecorder(String self, ReplicatedState state) {
    this.self = self;
    this.state = state;
  }

  /** Never fails, since a token holds without its record. The token's next request tries again. */
  Future<Void> record(Token token) {
    QuorumStatus quorum = state.quorum();
    if (quorum.epoch() != epoch || told.size() >= TokenRegistry.MAX_TOKENS) {
      epoch = quorum.epoch();
      told.clear();
    }
    if (told.contains(token.id())
        || !quorum.isActive(self)
        || token.end(state.revocations(), System.currentTimeMillis()).isPresent()) {
      return Future.succeededFuture();
    }
    told.add(token.id());
    return state
        .withTenants((tenants, now) -> tenants.tokens().record(token.facts(), now))
        .onFailure(notActive -> told.remove(token.id()))
        .otherwiseEmpty();
  }
}
