package io.weft.engine.decision;

import io.weft.api.AppId;
import io.weft.protocol.Grant;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.session.NodeOrder;

/**
 * An action that the engine asks its caller to perform. If an effect for a node is lost, the engine
 * repeats what is still needed when the node joins again.
 */
public sealed interface Effect {
  record StartContainer(Grant grant) implements Effect {}

  record SendOrder(String node, NodeOrder order) implements Effect {}

  record NotifyExternalMaster(AppId app, int attempt, MasterEvent event) implements Effect {}

  record EndSession(String node) implements Effect {}

  /** The kinds of alert. Each kind is raised and cleared separately. */
  enum Alert {
    SILENT_NODES,
    QUEUE_FILE
  }

  record RaiseAlert(Alert kind, String message) implements Effect {}

  record ClearAlert(Alert kind) implements Effect {}

  /** A followed app has changed. */
  record WakeFollowers(AppId app) implements Effect {}
}
