/**
 * Lets services' instance counts follow their load. Begin with {@link
 * io.weft.engine.autoscale.Autoscaler}.
 */
@NullMarked
package io.weft.engine.autoscale;

import org.jspecify.annotations.NullMarked;
