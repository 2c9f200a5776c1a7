#ifndef THRESHOLDS_H
#define THRESHOLDS_H

#define FREEZING 0.0F

#endif
