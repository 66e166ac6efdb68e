package io.weft.it.verticles;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;
import io.vertx.core.http.HttpServerRequest;
import java.util.ArrayDeque;
import java.util.Deque;

/** Works on ten requests at a time, for 250 ms each, as if it had a pool of ten connections. */
public class Limited extends VerticleBase {
  public static final int WORKERS = 10;
  public static final int WORK_MILLIS = 250;

  private final Deque<HttpServerRequest> waiting = new ArrayDeque<>();
  private int working;

  @Override
  public Future<?> start() {
    return vertx
        .createHttpServer()
        .requestHandler(
            request -> {
              waiting.add(request);
              work();
            })
        .listen(Integer.parseInt(System.getenv("WEFT_PORT_HTTP")), System.getenv("WEFT_HOST"));
  }

  private void work() {
    if (working < WORKERS && !waiting.isEmpty()) {
      HttpServerRequest request = waiting.remove();
      working++;
      vertx.setTimer(
          WORK_MILLIS,
          done -> {
            request.response().end("done");
            working--;
            work();
          });
    }
  }
}
