package io.weft.rm.service;

import io.vertx.core.Future;
import io.weft.api.AppSpec;
import io.weft.api.FileRef;
import io.weft.api.VerticleSpec;
import io.weft.protocol.Caller;
import io.weft.protocol.archive.JarManifests;
import io.weft.protocol.document.SpecFormat;
import io.weft.protocol.document.Value;
import io.weft.rm.blobs.BlobStore;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;

/**
 * Reads the spec of a request. A verticle that the spec does not name is read from its uploaded
 * jar, so the app is the same as if the {@code weft} command had sent it.
 */
final class SpecReader {
  private final BlobStore store;
  private final BiFunction<Caller, List<String>, Future<?>> obtainOwn;

  /**
   * {@code obtainOwn} refuses uploads that are not the caller's, and brings the others to this
   * disk.
   */
  SpecReader(BlobStore store, BiFunction<Caller, List<String>, Future<?>> obtainOwn) {
    this.store = store;
    this.obtainOwn = obtainOwn;
  }

  Future<AppSpec> read(Caller caller, Value document, List<FileRef> attached) {
    Set<String> unread = new LinkedHashSet<>();
    AppSpec spec =
        SpecFormat.readUploaded(
            document,
            attached,
            jar -> {
              if (jar.url() == null) {
                unread.add(jar.sha256());
              }
              return VerticleSpec.MAIN_VERTICLE;
            });
    if (unread.isEmpty()) {
      return Future.succeededFuture(spec);
    }
    List<String> jars = List.copyOf(unread);
    return store.whilePinned(
        jars,
        () ->
            obtainOwn
                .apply(caller, jars)
                .compose(
                    here ->
                        store.inBulk(
                            () ->
                                SpecFormat.readUploaded(document, attached, this::mainVerticle))));
  }

  private String mainVerticle(FileRef jar) {
    return jar.url() == null
        ? JarManifests.mainVerticle(store.path(jar.sha256()), jar.name())
        : VerticleSpec.MAIN_VERTICLE;
  }
}
