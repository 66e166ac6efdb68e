package io.weft.api.node.internal;

import io.weft.api.Refusal;
import io.weft.api.node.NodeServiceHost;

/**
 * What the YARN add-on's node service needs beyond the public API. Every {@link NodeServiceHost}
 * can be cast to this type.
 */
public interface GatewayHost extends NodeServiceHost {
  /**
   * Sends a message to the active ResourceManager's gateway, and waits for the answer.
   *
   * @throws Refusal if no answer comes
   */
  byte[] askGateway(byte[] message);
}
