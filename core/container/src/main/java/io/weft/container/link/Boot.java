package io.weft.container.link;

import io.weft.api.ContainerId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a verticle's JVM needs before it can reach its NodeManager.
 *
 * @param container its id
 * @param verticle the class to deploy
 * @param isolatedJars the jars that get a class loader of their own, or none if the JVM has them
 * @param config a JSON object
 * @param bindHost where its event bus listens
 * @param advertisedHost where others reach that
 * @param busPort the event bus's port
 * @param tls the bus's keys, or null for none
 * @param stopGraceMillis how long it has from the order to stop until it is killed
 * @param master whether it is its app's master
 */
public record Boot(
    ContainerId container,
    String verticle,
    List<String> isolatedJars,
    String config,
    String bindHost,
    String advertisedHost,
    int busPort,
    @Nullable Tls tls,
    long stopGraceMillis,
    boolean master) {

  /** This record, beside the JVM's working directory, as are the next two. */
  public static final String FILE = "boot";

  public static final String SOCKET = "link";

  /** A {@link TerminationMessage}. A file, since the NodeManager may be down. */
  public static final String LAST_WORDS = "last-words";

  /** In PEM. Only a certificate from {@code authority} is trusted. */
  public record Tls(String key, String certificate, String authority) {}

  /** Why the JVM gave up. */
  public record TerminationMessage(boolean outOfMemory, String message, boolean hadStarted) {}
}
