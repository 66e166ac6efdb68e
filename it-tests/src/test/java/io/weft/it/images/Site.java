package io.weft.it.images;

import io.vertx.core.Vertx;

/** A Vert.x app that knows nothing of Weft. It serves its version at $PORT, or else prints it. */
public final class Site {
  private Site() {}

  public static void main(String[] args) {
    Vertx vertx = Vertx.vertx();
    String version = vertx.fileSystem().readFile("/app/version").await().toString();
    String port = System.getenv("PORT");
    if (port == null) {
      System.out.println(version);
      vertx.close().await();
      return;
    }
    vertx
        .createHttpServer()
        .requestHandler(request -> request.response().end(version))
        .listen(Integer.parseInt(port), System.getenv("HOST"))
        .await();
  }
}
