package io.weft.engine.decision;

import io.weft.api.Webhook;
import java.util.List;

/**
 * What the engine needs to make alerts.
 *
 * @param cluster the cluster's name
 * @param keyId the id of the cluster's key, which keeps two clusters' alerts from sharing an id
 * @param webhooks the operators'
 */
public record AlertSettings(String cluster, long keyId, List<Webhook> webhooks) {
  static final AlertSettings NONE = new AlertSettings("weft", 0, List.of());
}
