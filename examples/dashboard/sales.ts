import { z } from "zod";

export const Region = z.enum(["Americas", "Europe", "Asia"]);

export const Report = z.object({
  region: Region,
  revenue: z.number(),
  orders: z.number(),
  months: z.array(z.object({ name: z.string(), revenue: z.number() })),
});

export type Report = z.infer<typeof Report>;

/** Made-up figures: the price of an order in dollars, and the orders in each month. */
const SALES = {
  Americas: {
    price: 120,
    orders: [310, 295, 350, 380, 365, 420, 445, 430, 490, 525, 610, 680],
  },
  Europe: {
    price: 140,
    orders: [210, 230, 265, 250, 290, 275, 220, 195, 320, 360, 415, 390],
  },
  Asia: {
    price: 90,
    orders: [140, 120, 175, 210, 245, 300, 330, 385, 410, 470, 560, 505],
  },
};

const MONTH = new Intl.DateTimeFormat("en", { month: "short" });

export function buildReport(region: Report["region"]): Report {
  const { price, orders } = SALES[region];
  const total = orders.reduce((sum, count) => sum + count);
  const months = orders.map((count, month) => ({
    name: MONTH.format(new Date(2026, month)),
    revenue: count * price,
  }));
  return { region, revenue: total * price, orders: total, months };
}

export function formatDollars(amount: number): string {
  return `$${amount.toLocaleString("en")}`;
}
