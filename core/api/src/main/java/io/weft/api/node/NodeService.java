package io.weft.api.node;

import io.weft.api.AppId;
import io.weft.api.Exit;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * A plugin that runs inside each NodeManager, with all the NodeManager's rights, and outlives
 * containers. It is found by {@link java.util.ServiceLoader}, in a jar that has its own class
 * loader.
 *
 * <p>The methods may block. Calls for different containers come on different threads. After a
 * restart, the NodeManager tells the service again of each app that has not ended, and it may
 * report the same end twice.
 */
public interface NodeService {
  /** The service's name. A launch uses this name to give the service a payload. */
  String name();

  /** Starts the service. If this throws, the NodeManager does not start. */
  default void start(NodeServiceHost host) throws IOException {}

  /**
   * The address at which the service listens, once it has started. Masters find the address in
   * {@link io.weft.api.ClusterNode#nodeServices}, and the node gets the service's name as a label.
   */
  default Optional<String> address() {
    return Optional.empty();
  }

  /** The URL schemes, such as {@code hdfs}, whose files the service can {@link #open}. */
  default Set<String> schemes() {
    return Set.of();
  }

  /** Opens a file for the node's cache. The service must use no more rights than the user has. */
  default InputStream open(URI url, String user) throws IOException {
    throw new IOException(name() + " reads no files");
  }

  /**
   * Opens a file that is read over the network. The node calls this method, which by default calls
   * {@link #open(URI, String)}.
   *
   * @param sockets makes unconnected sockets whose connections belong to the Unix user of the
   *     container, so that they reach only what the container can
   */
  default InputStream open(URI url, String user, Supplier<Socket> sockets) throws IOException {
    return open(url, user);
  }

  /** Whether the service is told of all containers, instead of only those whose launch names it. */
  default boolean hearsOfAll() {
    return false;
  }

  /** Called before the app's first container starts on this node. */
  default void appStarted(AppId app, String user) throws IOException {}

  /**
   * Called when the container's files are in place. If this throws, the launch fails.
   *
   * @param payload what the launch gives this service, or an empty string
   * @return variables to add to the container's environment. If a value is a path in the service's
   *     folder, the container's sandbox shows that path.
   */
  default Map<String, String> containerStarting(LocalContainer container, String payload)
      throws IOException {
    return Map.of();
  }

  /**
   * Called before the exit is reported and before the working directory is removed. By then, no
   * other user can change the names in that directory, but its links may point anywhere.
   */
  default void containerEnded(LocalContainer container, String payload, Exit exit)
      throws IOException {}

  /**
   * Whether the service keeps data on this node that the app's containers on other nodes may still
   * read. If so, a drain waits for the app. Called after each container ends, and when the
   * NodeManager starts.
   */
  default boolean keepsData(AppId app) throws IOException {
    return false;
  }

  /** Called once the app has ended and none of its containers is left on this node. */
  default void appEnded(AppId app) throws IOException {}

  default void stop() throws IOException {}
}
