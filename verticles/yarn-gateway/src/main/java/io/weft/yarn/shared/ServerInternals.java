package io.weft.yarn.shared;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.hadoop.ipc.Server;

/**
 * The private steps of Hadoop's RPC server that {@link RpcAcceptor} drives. The server has no hook
 * for new connections, so check these names against its source before you upgrade Hadoop.
 */
record ServerInternals(Server server) {
  /** Takes the listening socket from a server that has not started. */
  ServerSocketChannel takeListeningSocket() {
    Object listener = read(server, "listener");
    ServerSocketChannel socket = (ServerSocketChannel) read(listener, "acceptChannel");
    socket.keyFor((Selector) read(listener, "selector")).cancel();
    return socket;
  }

  Server.Connection register(SocketChannel channel) throws IOException {
    return (Server.Connection)
        call(read(server, "connectionManager"), "register", channel, server.getPort(), false);
  }

  /** Takes the way of authentication from the connection's header, or tells the client why not. */
  void begin(Server.Connection connection, int authProtocol) throws IOException {
    write(connection, "authProtocol", call(connection, "initializeAuthContext", authProtocol));
    write(connection, "connectionHeaderRead", true);
  }

  /** Answers one frame of the handshake. Returns whether the handshake is complete. */
  boolean process(Server.Connection connection, ByteBuffer frame) throws IOException {
    call(connection, "processOneRpc", frame);
    if ((Boolean) read(connection, "shouldClose")) {
      throw new IOException("the server has refused the caller");
    }
    return (Boolean) read(connection, "connectionContextRead");
  }

  /** Leaves all further reading to the server. */
  void handOver(Server.Connection connection) throws IOException {
    call(call(read(server, "listener"), "getReader"), "addConnection", connection);
  }

  void close(Server.Connection connection) throws IOException {
    call(server, "closeConnection", connection);
  }

  private static Object call(Object target, String method, Object... arguments) throws IOException {
    try {
      return MethodUtils.invokeMethod(target, true, method, arguments);
    } catch (InvocationTargetException e) {
      throw new IOException(e.getCause());
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Hadoop's server has no method " + method, e);
    }
  }

  private static Object read(Object target, String field) {
    try {
      return FieldUtils.readField(target, field, true);
    } catch (IllegalAccessException e) {
      throw new LinkageError("Hadoop's server hides " + field, e);
    }
  }

  private static void write(Object target, String field, Object value) {
    try {
      FieldUtils.writeField(target, field, value, true);
    } catch (IllegalAccessException e) {
      throw new LinkageError("Hadoop's server hides " + field, e);
    }
  }
}
