/** A ResourceManager's settings file, which {@code config/rm.yaml} explains. */
@NullMarked
package io.weft.rm.settings;

import org.jspecify.annotations.NullMarked;
