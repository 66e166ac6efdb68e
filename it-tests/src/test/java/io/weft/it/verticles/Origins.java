package io.weft.it.verticles;

import io.vertx.core.Future;
import io.vertx.core.VerticleBase;

/** Says from which jar it gets a class. */
public final class Origins extends VerticleBase {
  @Override
  public Future<?> start() {
    return vertx
        .eventBus()
        .<String>consumer(
            "origin",
            name -> {
              try {
                name.reply(
                    Class.forName(name.body())
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .getPath()
                        .replaceFirst(".*/", ""));
              } catch (ClassNotFoundException e) {
                name.reply("nowhere");
              }
            })
        .completion();
  }
}
