package io.weft.engine.decision;

import io.weft.api.AppId;
import io.weft.protocol.Grant;
import io.weft.protocol.master.MasterEvent;
import io.weft.protocol.session.NodeOrder;

/**
 * Something for the world outside the engine to do. One that is lost is made up for when the node
 * joins again.
 */
public sealed interface Effect {
  record StartContainer(Grant grant) implements Effect {}

  record SendOrder(String node, NodeOrder order) implements Effect {}

  record NotifyExternalMaster(AppId app, int attempt, MasterEvent event) implements Effect {}

  record EndSession(String node) implements Effect {}

  /** Each has an alert of its own. */
  enum Alert {
    SILENT_NODES,
    QUEUE_FILE
  }

  record RaiseAlert(Alert kind, String message) implements Effect {}

  record ClearAlert(Alert kind) implements Effect {}

  /** A followed app has changed. */
  record WakeFollowers(AppId app) implements Effect {}
}
