/**
 * The traffic of each service, as proxies and verticles report it. Begin with {@link
 * io.weft.engine.traffic.TrafficMeters}.
 */
@NullMarked
package io.weft.engine.traffic;

import org.jspecify.annotations.NullMarked;
