package io.weft.simulator;

import io.vertx.core.Context;
import io.vertx.core.Deployable;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import io.weft.protocol.Loop;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Simulates the part of Vert.x that a master needs, on a virtual loop: deployments, contexts and
 * timers. Any other call throws.
 */
final class VirtualVertx {
  private final Map<String, Context> deployments = new HashMap<>();
  private final Set<Long> timers = new HashSet<>();
  private final Loop loop;
  private final JsonObject config;
  private long lastId;

  private VirtualVertx(Loop loop, JsonObject config) {
    this.config = config;
    this.loop = loop;
  }

  static Context contextOn(Loop loop, JsonObject config) {
    return new VirtualVertx(loop, config).newContext("node");
  }

  private Context newContext(String deployment) {
    Scope scope = new Scope(deployment);
    deployments.put(deployment, scope.context);
    return scope.context;
  }

  private static <T> T proxy(Class<T> type, InvocationHandler calls) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, calls));
  }

  /** One deployment's context and its view of Vert.x. Its timers end when it is undeployed. */
  @SuppressWarnings("unchecked") // Each cast is to the type that Vert.x declares for that call.
  private final class Scope {
    final Map<Object, Object> data = new HashMap<>();
    final Context context = proxy(Context.class, (self, method, args) -> onContext(method, args));
    final Vertx vertx = proxy(Vertx.class, (self, method, args) -> onVertx(method, args));
    final String deployment;
    @Nullable Handler<Throwable> onException;

    Scope(String deployment) {
      this.deployment = deployment;
    }

    @Nullable Object onContext(Method method, Object[] args) {
      switch (method.getName()) {
        case "runOnContext" -> loop.execute(() -> dispatch((Handler<Object>) args[0], null));
        case "put" -> data.put(args[0], args[1]);
        case "exceptionHandler" -> onException = (Handler<Throwable>) args[0];
        default -> {
          return switch (method.getName()) {
            case "owner" -> vertx;
            case "config" -> config.copy();
            case "get" -> data.get(args[0]);
            default -> throw unsupported(method);
          };
        }
      }
      return null;
    }

    Object onVertx(Method method, Object[] args) throws Exception {
      return switch (method.getName()) {
        case "setTimer" -> setTimer((Long) args[0], (Handler<Object>) args[1]);
        case "cancelTimer" -> timers.remove((Long) args[0]);
        case "deployVerticle" -> deploy(((Supplier<Deployable>) args[0]).get());
        case "undeploy" -> Future.succeededFuture(deployments.remove((String) args[0])).mapEmpty();
        default -> throw unsupported(method);
      };
    }

    Future<String> deploy(Deployable verticle) throws Exception {
      String id = "deployment " + ++lastId;
      Promise<String> deployed = Promise.promise();
      verticle
          .deploy(newContext(id))
          .map(id)
          .onComplete(result -> loop.execute(() -> deployed.handle(result)));
      return deployed.future();
    }

    long setTimer(long millis, Handler<Object> handler) {
      long id = ++lastId;
      timers.add(id);
      loop.after(
          millis,
          () -> {
            if (timers.remove(id) && deployments.containsKey(deployment)) {
              dispatch(handler, id);
            }
          });
      return id;
    }

    void dispatch(Handler<Object> handler, @Nullable Object event) {
      try {
        handler.handle(event);
      } catch (RuntimeException e) {
        if (onException == null) {
          throw e;
        }
        onException.handle(e);
      }
    }

    UnsupportedOperationException unsupported(Method method) {
      return new UnsupportedOperationException("the simulator has no " + method.getName());
    }
  }
}
