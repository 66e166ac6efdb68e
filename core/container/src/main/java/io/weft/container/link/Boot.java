package io.weft.container.link;

import io.vertx.core.DeploymentOptions;
import io.vertx.core.VertxOptions;
import io.vertx.core.json.JsonObject;
import io.weft.api.ContainerId;
import io.weft.api.VerticleSpec;
import io.weft.protocol.Blob;
import io.weft.sdk.internal.ConfigJson;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a verticle's JVM needs to know before it can reach its NodeManager. It holds secrets, so the
 * JVM reads it from its standard input, and it is never written to a disk.
 *
 * @param container the container's id
 * @param verticle the class to deploy
 * @param isolatedJars the jars that get a class loader of their own; empty if they are on the JVM's
 *     class path
 * @param config a JSON object
 * @param bindHost where the JVM's event bus listens
 * @param advertisedHost the host at which other containers reach that bus
 * @param busPort the event bus's port
 * @param tls the bus's keys, or null for no TLS
 * @param stopGraceMillis the time from the order to stop until the JVM is killed
 * @param master whether the verticle is its app's master
 * @param key the secret that the bus's connections prove where there is no TLS
 * @param deploymentOptions Vert.x's JSON for them, without the config
 * @param vertxOptions Vert.x's JSON for them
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
    boolean master,
    @Nullable Blob key,
    String deploymentOptions,
    String vertxOptions) {
  public Boot {
    // A NodeManager of version 1 gave neither.
    deploymentOptions = deploymentOptions.isEmpty() ? VerticleSpec.NO_OPTIONS : deploymentOptions;
    vertxOptions = vertxOptions.isEmpty() ? VerticleSpec.NO_OPTIONS : vertxOptions;
  }

  /**
   * The user's options, with the config. What is empty spares the JVM from loading a JSON parser.
   */
  public DeploymentOptions newDeploymentOptions() {
    DeploymentOptions options =
        deploymentOptions.equals(VerticleSpec.NO_OPTIONS)
            ? new DeploymentOptions()
            : new DeploymentOptions(ConfigJson.parse(deploymentOptions));
    return options.setConfig(config.equals("{}") ? new JsonObject() : ConfigJson.parse(config));
  }

  /** The user's options, to which the bus's address and keys have yet to be added. */
  public VertxOptions newVertxOptions() {
    JsonObject given =
        vertxOptions.equals(VerticleSpec.NO_OPTIONS) ? null : ConfigJson.parse(vertxOptions);
    VertxOptions options = given == null ? new VertxOptions() : new VertxOptions(given);
    if (given == null || !given.containsKey("eventLoopPoolSize")) {
      // The link and the bus take an event loop each, which the verticle then does not share.
      options.setEventLoopPoolSize(Math.max(4, options.getEventLoopPoolSize()));
    }
    return options;
  }

  /** The Unix socket on which the NodeManager listens, beside the JVM's working directory. */
  public static final String SOCKET = "link";

  /**
   * The file for a {@link TerminationMessage}, beside the socket. The message is not sent on the
   * link, since the NodeManager may be down.
   */
  public static final String TERMINATION_MESSAGE = "last-words";

  /** The bus's keys, in PEM. Only a certificate from {@code authority} is trusted. */
  public record Tls(String key, String certificate, String authority) {}

  /** Why the JVM exited with a failure. */
  public record TerminationMessage(boolean outOfMemory, String message, boolean hadStarted) {}
}
