package io.weft.engine.state;

import io.weft.protocol.alerts.Alert;
import java.util.List;

/**
 * An alert that waits for its webhook. It holds all that a try needs, so it outlives its app.
 *
 * @param webhook the webhook's place in its {@code notify}, from 1. Events name it by this.
 * @param labels a node may post the alert if it has all labels of one of these lists
 */
public record Delivery(Alert alert, String url, int webhook, List<List<String>> labels) {
  /** Stands for the operators, where a user's name is expected. */
  public static final String OPERATORS = "";

  public String id() {
    return alert.id();
  }

  public String owner() {
    Alert.AppRef app = alert.app();
    return app == null ? OPERATORS : app.owner();
  }

  /** Leaves the URL out, since it is often a secret. */
  @Override
  public String toString() {
    return "the delivery of " + alert;
  }
}
