package io.weft.rm.service;

import io.vertx.core.Future;
import io.weft.protocol.Caller;
import io.weft.protocol.SecretId;
import io.weft.protocol.report.SecretReport;
import io.weft.rm.access.AccessPolicy;
import io.weft.rm.state.ReplicatedState;
import java.util.List;
import java.util.function.Supplier;

/** Sets, lists and deletes stored secrets. It has no way to read a value. */
public final class SecretService {
  private final ReplicatedState state;

  SecretService(ReplicatedState state) {
    this.state = state;
  }

  /** {@code value} is read only if the caller is allowed. */
  public Future<SecretReport> set(Caller caller, SecretId id, Supplier<Future<String>> value) {
    AccessPolicy.requireManager(caller, id);
    return value
        .get()
        .compose(
            text ->
                state.decide(
                    (engine, now) ->
                        engine.withTenants(
                            tenants -> tenants.secrets().set(caller, id, text, now))));
  }

  public Future<SecretReport> delete(Caller caller, SecretId id) {
    AccessPolicy.requireManager(caller, id);
    return state.decide(
        (engine, now) -> engine.withTenants(tenants -> tenants.secrets().delete(caller, id, now)));
  }

  public Future<List<SecretReport>> list(Caller caller) {
    return state.decide(
        (engine, now) ->
            engine.withTenants(
                tenants -> tenants.secrets().list(id -> AccessPolicy.mayManage(caller, id))));
  }
}
