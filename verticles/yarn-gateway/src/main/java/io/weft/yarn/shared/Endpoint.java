package io.weft.yarn.shared;

import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.ipc.StandbyException;
import org.apache.hadoop.security.token.SecretManager;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.exceptions.YarnRuntimeException;
import org.apache.hadoop.yarn.ipc.YarnRPC;
import org.jspecify.annotations.Nullable;

/**
 * Serves one of YARN's protocols on a port. Each call goes to the handler's method of the same
 * name, and fails as unsupported if there is none.
 */
public final class Endpoint implements AutoCloseable {
  /** The connections to one of YARN's ports that have shown no token yet. */
  public static final int MAX_UNPROVEN = 1024;

  public static final Duration PROOF_DEADLINE = Duration.ofSeconds(10);

  private static final int HANDLERS = 16;
  private static final int MAX_CALL_BYTES = 16 << 20;
  private static final int ACCEPT_BACKLOG = 4096;

  private final Server server;
  private final RpcAcceptor acceptor;

  private Endpoint(Server server, RpcAcceptor acceptor) {
    this.server = server;
    this.acceptor = acceptor;
  }

  /** Is told of each call once it is answered, on the call's thread. */
  public interface CallListener {
    CallListener NONE = (call, failure) -> {};

    void onCall(String call, @Nullable Throwable failure);
  }

  /** Starts a server. Unless {@code trustsNames} is set, a caller needs a token of the signer's. */
  public static Endpoint open(
      Class<?> protocol,
      Object handler,
      InetSocketAddress address,
      SecretManager<?> signer,
      boolean trustsNames,
      CallListener listener)
      throws IOException {
    Configuration conf = new Configuration();
    conf.set("hadoop.security.authentication", trustsNames ? "simple" : "token");
    conf.setInt("ipc.maximum.data.length", MAX_CALL_BYTES);
    conf.setInt("ipc.server.listen.queue.size", ACCEPT_BACKLOG);
    Object implementation =
        Proxy.newProxyInstance(
            protocol.getClassLoader(),
            new Class<?>[] {protocol},
            (proxy, call, arguments) -> answer(handler, call, arguments, listener));
    try {
      Server server =
          YarnRPC.create(conf).getServer(protocol, implementation, address, conf, signer, HANDLERS);
      server.addTerseExceptions(YarnException.class, StandbyException.class);
      RpcAcceptor acceptor = new RpcAcceptor(server);
      server.start();
      acceptor.start();
      return new Endpoint(server, acceptor);
    } catch (YarnRuntimeException e) {
      throw new IOException(
          "cannot serve "
              + protocol.getSimpleName()
              + " on "
              + address.getHostString()
              + ":"
              + address.getPort()
              + ": "
              + ExceptionUtils.getRootCause(e).getMessage(),
          e);
    }
  }

  public int port() {
    return server.getListenerAddress().getPort();
  }

  @Override
  public void close() {
    acceptor.close();
    server.stop();
  }

  private static Object answer(
      Object handler, Method call, Object[] arguments, CallListener listener) throws Throwable {
    Throwable failure = null;
    try {
      return handler
          .getClass()
          .getMethod(call.getName(), call.getParameterTypes())
          .invoke(handler, arguments);
    } catch (NoSuchMethodException unsupported) {
      failure = new YarnException("Weft does not support " + call.getName());
    } catch (InvocationTargetException thrown) {
      failure = toHadoopException(requireNonNull(thrown.getCause()));
    } finally {
      listener.onCall(call.getName(), failure);
    }
    throw failure;
  }

  /**
   * Translates a refusal. A {@link StandbyException} makes a client try another ResourceManager.
   */
  private static Throwable toHadoopException(Throwable failure) {
    if (failure instanceof Refusal refusal && refusal.kind() == Refusal.Kind.UNAVAILABLE) {
      return new StandbyException(refusal.getMessage());
    }
    return failure instanceof Refusal || failure instanceof IllegalArgumentException
        ? new YarnException(failure.getMessage())
        : failure;
  }
}
