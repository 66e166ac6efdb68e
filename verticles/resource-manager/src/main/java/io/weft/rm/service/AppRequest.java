package io.weft.rm.service;

import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.ContainerId;
import io.weft.api.Refusal;
import io.weft.engine.Engine;
import io.weft.engine.state.App;
import io.weft.engine.state.ClusterState;
import io.weft.protocol.Caller;
import io.weft.rm.access.AccessPolicy;

/** A user's request about one app, which they name by its id, its name or {@code last}. */
public record AppRequest(Caller caller, String reference) {
  public static AppRequest of(Caller caller, AppId app) {
    return new AppRequest(caller, app.toString());
  }

  /** Finds the app, and refuses a caller who may not manage it. */
  App authorize(ClusterState state) {
    return AccessPolicy.managedApp(state, caller, reference);
  }

  AppId authorizeId(ClusterState state) {
    return authorize(state).id();
  }

  AppId authorizeId(Engine engine) {
    return authorizeId(engine.reports().state());
  }

  Container authorizeContainer(ClusterState state, ContainerId id) {
    App app = authorize(state);
    return app.containers()
        .find(id)
        .orElseThrow(() -> Refusal.notFound(app.id() + " has no container " + id));
  }
}
