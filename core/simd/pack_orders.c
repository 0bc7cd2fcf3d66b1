// The shuffle tables of kb_pack.
#include <stdint.h>

// Four lanes are packed by a shuffle of their bytes.
enum {
    A = 0x03020100,
    B = 0x07060504,
    C = 0x0B0A0908,
    D = 0x0F0E0D0C
};

_Alignas(16) const uint32_t kb_pack_bytes[16][4] = {
    {0}, {A},    {B},    {A, B},    {C},    {A, C},    {B, C},    {A, B, C},
    {D}, {A, D}, {B, D}, {A, B, D}, {C, D}, {A, C, D}, {B, C, D}, {A, B, C, D}};

// For eight lanes, an entry has the indices of the chosen lanes, one in each byte. The mask
// 00100110 chooses lanes 1, 2 and 5, so its entry is 0x050201.
//
// If the mask chooses lane i, then i goes in byte n, where n counts the chosen lanes below i.
#define BIT(mask, i) (((mask) >> (i)) & 1)
#define COUNT(mask)                                                                                \
    (BIT(mask, 0) + BIT(mask, 1) + BIT(mask, 2) + BIT(mask, 3) + BIT(mask, 4) + BIT(mask, 5) +     \
     BIT(mask, 6))
#define LANE(mask, i) ((uint64_t)(BIT(mask, i) * (i)) << (8 * COUNT((mask) & ((1 << (i)) - 1))))
#define ORDER(m)                                                                                   \
    (LANE(m, 1) | LANE(m, 2) | LANE(m, 3) | LANE(m, 4) | LANE(m, 5) | LANE(m, 6) | LANE(m, 7))
#define ORDERS_4(m) ORDER(m), ORDER((m) + 1), ORDER((m) + 2), ORDER((m) + 3)
#define ORDERS_16(m) ORDERS_4(m), ORDERS_4((m) + 4), ORDERS_4((m) + 8), ORDERS_4((m) + 12)
#define ORDERS_64(m) ORDERS_16(m), ORDERS_16((m) + 16), ORDERS_16((m) + 32), ORDERS_16((m) + 48)

const uint64_t kb_pack_orders[256] = {ORDERS_64(0), ORDERS_64(64), ORDERS_64(128), ORDERS_64(192)};
