package io.weft.engine;

import io.weft.protocol.Grant;
import io.weft.protocol.NodeOrder;
import io.weft.protocol.report.AppUpdate;

/**
 * Something for the world outside the engine to do. One that is lost is made up for when the node
 * joins again.
 */
public sealed interface Effect {
  record StartContainer(Grant grant) implements Effect {}

  record SendOrder(String node, NodeOrder order) implements Effect {}

  record EndSession(String node) implements Effect {}

  record PublishUpdate(AppUpdate update) implements Effect {}
}
