package io.weft.yarn.shared;

import static java.util.Objects.requireNonNull;

import io.weft.api.Refusal;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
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
 * One of YARN's protocols on a port. A call that its handler has no method for fails with its name.
 */
public record Endpoint(Server server) implements AutoCloseable {
  private static final int HANDLERS = 16;

  /** Hears of each call once it is answered, on its thread. */
  public interface Witness {
    Witness NONE = (call, failure) -> {};

    void saw(String call, @Nullable Throwable failure);
  }

  /** Unless it {@code trustsNames}, a caller must show one of the signer's tokens. */
  public static Endpoint open(
      Class<?> protocol,
      Object handler,
      InetSocketAddress address,
      SecretManager<?> signer,
      boolean trustsNames,
      Witness witness)
      throws IOException {
    Configuration conf = new Configuration();
    conf.set("hadoop.security.authentication", trustsNames ? "simple" : "token");
    Object complete =
        Proxy.newProxyInstance(
            protocol.getClassLoader(),
            new Class<?>[] {protocol},
            (proxy, call, arguments) -> answer(handler, call, arguments, witness));
    try {
      Server server =
          YarnRPC.create(conf).getServer(protocol, complete, address, conf, signer, HANDLERS);
      server.addTerseExceptions(YarnException.class, StandbyException.class);
      server.start();
      return new Endpoint(server);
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
    server.stop();
  }

  private static Object answer(Object handler, Method call, Object[] arguments, Witness witness)
      throws Throwable {
    Throwable failure = null;
    try {
      return handler
          .getClass()
          .getMethod(call.getName(), call.getParameterTypes())
          .invoke(handler, arguments);
    } catch (NoSuchMethodException unsupported) {
      failure = new YarnException("Weft does not support " + call.getName());
    } catch (InvocationTargetException thrown) {
      failure = inHadoopsTerms(requireNonNull(thrown.getCause()));
    } finally {
      witness.saw(call.getName(), failure);
    }
    throw failure;
  }

  /** A standby's exception makes a client try again, and elsewhere. */
  private static Throwable inHadoopsTerms(Throwable failure) {
    if (failure instanceof Refusal refusal && refusal.kind() == Refusal.Kind.UNAVAILABLE) {
      return new StandbyException(refusal.getMessage());
    }
    return failure instanceof Refusal || failure instanceof IllegalArgumentException
        ? new YarnException(failure.getMessage())
        : failure;
  }
}
